// Package datatype answers the questions about arrow-go's types that several
// packages ask.
package datatype

import "github.com/apache/arrow-go/v18/arrow"

// Storage returns the type in which the values of t are held: t itself, unless
// it is an extension.
func Storage(t arrow.DataType) arrow.DataType {
	for t.ID() == arrow.EXTENSION {
		t = t.(arrow.ExtensionType).StorageType()
	}
	return t
}
