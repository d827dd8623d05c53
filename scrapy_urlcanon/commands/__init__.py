"""The ``scrapy`` commands. Every ``scrapy`` call imports them, so they import little at first."""
