package simd

// MaxInlineView is the longest string that an Arrow view holds itself. arrow-go
// offers only a test for it, and loops that avoid a branch need the number.
const MaxInlineView = 12
