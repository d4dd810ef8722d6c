"""Small scenes for the core, which tests and benchmarks share. They are not shipped."""
