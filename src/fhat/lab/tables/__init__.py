"""What the page "Your table" works with: the files that it holds, and the jobs that run on them."""
