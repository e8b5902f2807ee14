// Package selection picks and combines the rows of Arrow arrays of every type,
// nested in any way.
//
// [Filter] keeps rows by a mask and [Take] by position. [Merge], [Choose] and
// [Concat] build one array from several, and [Compact] drops whatever an
// array's rows do not reach.
//
// A selection is analysed once and then carried down the type tree, so the cost
// follows the bytes that are kept rather than the depth of the type. Each call
// uses one thread, and any number may run at once.
//
// The caller releases every result. A result may share memory with its input,
// which it retains. Offsets and sizes are checked as they are read: a malformed
// array gives an error that wraps [arrow.ErrInvalid], and an index out of range
// one that wraps [arrow.ErrIndex].
package selection
