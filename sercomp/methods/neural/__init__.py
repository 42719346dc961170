"""Training of networks: the plan, the losses and the loop."""
