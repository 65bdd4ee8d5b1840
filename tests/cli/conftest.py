from cli.spy import spy  # noqa: F401
