"""The chat page, on Chainlit. Only `handlers` and `service` import it, after `launch` has contained it."""
