"""Systems: named recipes, held as TOML, that combine measures. Each .toml file here is a built-in one."""
