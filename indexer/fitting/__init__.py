"""`ctxsim space fit`: fitting a sense space to SemCor."""
