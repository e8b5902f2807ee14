// Package ipcfile reads and writes Arrow IPC files and streams, at a cost that
// follows what is asked for and not the width of the schema.
//
// Reading takes four steps, none of which decodes more than it needs:
//
//   - [Open] finds the footer and the position index, if there is one.
//   - [Reader.Root] leads to the fields, by name or by position.
//   - [Reader.Project] turns the chosen fields into a plan.
//   - [Reader.Batches] yields the batches, which read that plan's buffers.
//
// With an index, each step takes constant time. [NewWriter] embeds one, and
// [Reader.WriteSidecar] makes one for any other file. Without it, finding fields
// takes one pass over the footer.
//
// Files are not trusted. Offsets, indices and lengths are checked before an
// array is returned, and damage gives an error that wraps [ErrCorrupt].
package ipcfile
