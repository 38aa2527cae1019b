"""Speed and accuracy beside the stock way of doing the same work. See docs/performance.md."""
