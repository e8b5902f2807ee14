//go:build !linux

package store

import (
	"os"

	"github.com/broadhead-go/broadhead/internal/meta"
)

func isResident(*os.File, int64) bool { return true }

func adviseRead(*os.File, meta.Span) {}
