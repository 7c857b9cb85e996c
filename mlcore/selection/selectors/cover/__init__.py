"""The selector for `any` voting. It picks a *covering*: rules that together cover the labels."""
