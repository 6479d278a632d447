"""SQS queues, and the Lambda functions that handle them."""
