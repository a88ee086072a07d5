"""What runs when a program does. Imports go one way: validation -> linalg -> tensors -> dispatch -> storage."""
