-- Formats 1 and 2 resampled single items where word pairs repeat, and took thresholds from odd and even rows. Format 3
-- marked the runs that did neither. The others are made again, as are the intervals of all archived runs.
UPDATE system_runs SET made_from = CASE WHEN starts_with(made_from, 'by pair ') THEN made_from[9:] ELSE 'stale' END;
