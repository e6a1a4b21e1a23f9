-- The distributions that tests and intervals need, and DuckDB lacks.

-- Student's t at 97.5%. From five degrees of freedom on, its expansion around the normal is within 0.001.
CREATE OR REPLACE MACRO t_975(df) AS
    CASE WHEN df >= 5 THEN 1.959964 + 2.372271 / df + 2.822499 / df ^ 2 + 2.555850 / df ^ 3 + 1.589534 / df ^ 4
        WHEN df >= 1 THEN [12.706205, 4.302653, 3.182446, 2.776445][floor(df)::INTEGER] END;

-- The regularised incomplete beta function, as a series. It has converged for x up to 0.97.
CREATE OR REPLACE MACRO beta_below(x, a, b) AS CASE WHEN x <= 0 THEN 0 ELSE list_sum(list_transform(
    range(1000), lambda k: exp((a + k) * ln(x) + b * ln(1 - x) + lgamma(a + b + k) - lgamma(a + 1 + k) - lgamma(b))
)) END;

-- The two-sided p-value of Student's t, for up to 100 degrees of freedom.
CREATE OR REPLACE MACRO t_tails(t, df) AS
    CASE WHEN abs(t) < 2 THEN 1 - beta_below(t * t / (df + t * t), 0.5, df / 2) ELSE beta_below(df / (df + t * t), df / 2, 0.5) END;

-- One end of Wilson's 95% interval of a share among n: `side` is -1 or 1.
CREATE OR REPLACE MACRO wilson_bound(share, n, side) AS
    (share + 1.9208 / n + side * 1.96 * sqrt((share * (1 - share) + 0.9604 / n) / n)) / (1 + 3.8416 / n);

-- Rounding can leave a bound just outside. greatest() would turn NULL into a number.
CREATE OR REPLACE MACRO within_0_and_1(share) AS CASE WHEN share < 0 THEN 0 WHEN share > 1 THEN 1 ELSE share END;
