"""A language model that runs on this computer, behind OpenAI's chat protocol."""
