"""The CrewAI flow and its stages. A stage is a prompt, a reply schema and a function that applies the reply."""
