"""The charts of the report and of the explorer."""
