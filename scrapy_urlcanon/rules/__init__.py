"""The rules that a site can confirm or refute, with the evidence for each."""
