"""What a crawl has seen and set aside: in memory, on disk or in Redis."""
