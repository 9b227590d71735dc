"""What is wrong with a build, or with a change to one, whatever the kernel does. No solver."""
