"""YAML, `.env`, the environment and arguments become typed settings."""
