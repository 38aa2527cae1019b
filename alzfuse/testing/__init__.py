"""The contract that every model must keep, as a check that you can run on your own."""

from alzfuse.testing.contract import ContractError, check_model

__all__ = ["ContractError", "check_model"]
