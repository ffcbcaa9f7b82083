"""Pictures of what a model looks at, and of what its layers have learned."""
