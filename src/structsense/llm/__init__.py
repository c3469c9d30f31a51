"""The one model client: endpoints, retries, the reply cache and usage."""
