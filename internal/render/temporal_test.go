package render

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/apache/arrow-go/v18/arrow"
)

func TestDatesMatchPackageTime(t *testing.T) {
	for days := int64(-800_000); days < 3_100_000; days += 1 + days&6 {
		want := time.Unix(days*secondsPerDay, 0).UTC().Format(time.DateOnly)
		if got := string(appendDate(nil, days)); got != want {
			t.Fatalf("day %d: got %s, want %s", days, got, want)
		}
	}
}

func TestTimestampsNameTheSameInstant(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 5))
	for _, name := range []string{"UTC", "Europe/Amsterdam", "America/St_Johns", "Asia/Kathmandu"} {
		zone, err := time.LoadLocation(name)
		if err != nil {
			t.Fatal(err)
		}
		for i := range 5000 {
			nanos := []int64{math.MinInt64, math.MaxInt64, int64(r.Uint64())}[min(i, 2)]
			text := string(appendTimestamp(nil, nanos, arrow.Nanosecond, zone))
			if back, err := time.Parse(time.RFC3339Nano, text); err != nil || !back.Equal(time.Unix(0, nanos)) {
				t.Fatalf("%d in %s: %s reads back as %v, %v", nanos, name, text, back, err)
			}
		}
	}
}
