package main

// losses returns what the performance page says of the cells that a peer wins.
func losses() []loss {
	return []loss{
		{
			`^wide-many/100%.*map/`, "Mapping every column of a tall file",
			"pyarrow touches none of the pages. Broadhead checks every offset before it returns an array.",
		},
	}
}
