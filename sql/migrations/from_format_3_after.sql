INSERT INTO ctxsim_given_rows BY NAME FROM ctxsim_earlier_given_rows;
DROP TABLE ctxsim_earlier_given_rows;
