"""What a data set holds, whatever file it came from."""
