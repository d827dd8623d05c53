"""The store that workers share through Redis. It needs the "redis" extra."""
