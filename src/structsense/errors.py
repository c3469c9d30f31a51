"""The exceptions a caller can meet. Every message names the cause and what to do about it."""


class StructSenseError(Exception):
    """Base of every error raised on purpose."""


class ConfigError(StructSenseError, ValueError):
    """A config, flag, parameter or variable is wrong."""


class SourceError(ConfigError):
    """The document cannot be read."""


class SetupError(StructSenseError):
    """A model or an ontology could not be fetched or prepared."""


class ModelError(StructSenseError):
    """A model gave no usable reply. A run raises this only when nothing at all was extracted."""


class AccessError(ModelError):
    """The endpoint refuses every call: a wrong key, an empty balance, an unknown model or no server."""
