package exec

import (
	"cmp"
	"fmt"
	"math/bits"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/broadhead-go/broadhead/expr/internal/typed"
	"github.com/broadhead-go/broadhead/internal/cast"
	"github.com/broadhead-go/broadhead/internal/sql"
)

const day = 24 * time.Hour

// A period is a value of any of Arrow's three calendar intervals.
type period struct {
	months, days int64
	rest         time.Duration // less than a day, of either sign
}

func periodsOf(d arrow.ArrayData) func(row int) period {
	of := func(months, days int32, rest time.Duration) period {
		return period{int64(months), int64(days) + int64(rest/day), rest % day}
	}
	switch d.DataType().ID() {
	case arrow.INTERVAL_MONTHS:
		values := valuesOf[int32](d)
		return func(row int) period { return of(values[row], 0, 0) }
	case arrow.INTERVAL_DAY_TIME:
		values := valuesOf[arrow.DayTimeInterval](d)
		return func(row int) period {
			return of(0, values[row].Days, time.Duration(values[row].Milliseconds)*time.Millisecond)
		}
	}
	values := valuesOf[arrow.MonthDayNanoInterval](d)
	return func(row int) period {
		return of(values[row].Months, values[row].Days, time.Duration(values[row].Nanoseconds))
	}
}

// compare takes a month for 30 days, as DuckDB does.
func (p period) compare(q period) int {
	days := 30*(p.months-q.months) + p.days - q.days
	return cmp.Compare(time.Duration(min(max(days, -2), 2))*day+p.rest, q.rest)
}

// addInterval moves timestamps by calendar intervals, in UTC.
func (c *compiler) addInterval(t *typed.Term) node {
	tick := t.Type.(*arrow.TimestampType).Unit.Multiplier()
	return c.apply(t.Args, nil, func(f frame, args []arrow.ArrayData) (arrow.ArrayData, error) {
		instants, periods, valid := valuesOf[int64](args[0]), periodsOf(args[1]), f.allValid(args...)
		buffer, out := newBuffer[int64](f.evaluation, f.rows)
		clear(out)
		for row := range f.liveRows(valid).Rows() {
			by, ok := periods(row), false
			if t.Operator == sql.Sub {
				by = period{-by.months, -by.days, -by.rest}
			}
			if out[row], ok = by.after(instants[row], tick); !ok {
				return nil, &RowError{row, fmt.Errorf("overflow: %s %s %s does not fit in %s",
					cast.Format(f.array(args[0]), row), t.Operator, cast.Format(f.array(args[1]), row), cast.TypeName(t.Type))}
			}
		}
		return f.newData(t.Type, f.rows, valid, buffer), nil
	})
}

// after returns the instant p later. Both are counts of ticks.
func (p period) after(instant int64, tick time.Duration) (int64, bool) {
	perDay := int64(day / tick)
	days, within := instant/perDay, instant%perDay
	if within < 0 {
		days, within = days-1, within+perDay
	}
	days = addMonths(days, p.months) + p.days
	within += int64(p.rest / tick)

	// The sum is formed in 128 bits, where it cannot overflow.
	high, low := bits.Mul64(uint64(days), uint64(perDay))
	low, carry := bits.Add64(low, uint64(within), 0)
	high += carry + uint64(within>>63) - uint64(days>>63&perDay)
	return int64(low), int64(high) == int64(low)>>63
}

// addMonths moves a count of days since 1970. A day that the new month lacks
// becomes its last.
func addMonths(days, months int64) int64 {
	const secondsPerDay = int64(day / time.Second)
	if months == 0 {
		return days
	}
	year, month, dayOfMonth := time.Unix(days*secondsPerDay, 0).UTC().Date()
	last := time.Date(year, month+time.Month(months)+1, 0, 0, 0, 0, 0, time.UTC)
	return last.Unix()/secondsPerDay - int64(max(last.Day()-dayOfMonth, 0))
}
