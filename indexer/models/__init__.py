"""What is asked and known of a model, outside the process that has torch."""
