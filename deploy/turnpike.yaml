# Both replicas read this file. Secrets and the model belong in .env; docs/configuration.md has every setting.
hostName: Your product
instructions: You are the assistant in our product. Look things up with your tools, and never guess a figure.
