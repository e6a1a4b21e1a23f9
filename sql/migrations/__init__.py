"""The SQL that reads and upgrades older formats."""
