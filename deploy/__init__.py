"""What runs Leadline: the stack as local processes, the dashboards and the image builds."""
