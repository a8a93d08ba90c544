"""The experiments of Asghar et al., with a scripted teacher and automatic measures."""
