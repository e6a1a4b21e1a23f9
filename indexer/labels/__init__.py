"""`ctxsim label`: reading the user's labels and her dictionary. Only a dictionary needs a model."""
