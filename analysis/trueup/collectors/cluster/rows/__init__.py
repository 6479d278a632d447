"""Turn a Kubernetes object into rows, whether it is live, dumped or declared."""
