"""`ctxsim export`: predictions and senses as files."""
