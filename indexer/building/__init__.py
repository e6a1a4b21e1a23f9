"""`ctxsim index build`."""
