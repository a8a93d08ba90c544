"""The error that code outside `core` catches when Redis is away or refuses a command."""

from redis.exceptions import RedisError

StoreError = RedisError
