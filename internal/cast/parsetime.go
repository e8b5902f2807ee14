package cast

import (
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/broadhead-go/broadhead/internal/pool"
	"github.com/broadhead-go/broadhead/internal/text"
)

func (j *job) parseTemporals() (arrow.ArrayData, error) {
	column, parse := text.Of(j.in), temporalParser(j.to)
	return j.toTicks(func(row int) (int64, bool) { return parse(trimBlanks(pool.String(column.Value(row)))) })
}

// temporalParser returns the function that reads a value of type t. Like DuckDB,
// it drops the digits after a microsecond unless t has them, and then rounds.
func temporalParser(t arrow.DataType) func(string) (int64, bool) {
	tick := tickOf(t)
	fine := min(tick, time.Microsecond)
	coarsen := unitChange(fine, tick)
	switch kindOf(t) {
	case date:
		return func(s string) (int64, bool) {
			m, ok := parseMoment(s)
			if isInfinite(m.days) {
				return m.days, true
			}
			return m.days * int64(day/tick), ok
		}
	case clock:
		return func(s string) (int64, bool) {
			m, ok := parseClock(s)
			ticks, _ := coarsen.apply(int64(m.clock / fine))
			return ticks, ok
		}
	case duration:
		change := unitChange(time.Microsecond, tick)
		return func(s string) (int64, bool) {
			micros, ok := parseDuration(s)
			ticks, fits := change.apply(micros)
			return ticks, ok && fits
		}
	}
	zoned := t.(*arrow.TimestampType).TimeZone != ""
	return func(s string) (int64, bool) {
		m, ok := parseMoment(s)
		if isInfinite(m.days) {
			return m.days, true
		}
		if !zoned {
			m.offset = 0
		}
		ticks, fits := mulAdd(m.days, int64(day/fine), int64(m.clock/fine-m.offset/fine))
		ticks, _ = coarsen.apply(ticks)
		return ticks, ok && fits
	}
}

// A moment is a date and time as written.
type moment struct {
	days   int64 // since 1970, or an infinity
	clock  time.Duration
	offset time.Duration // from UTC
}

// A reader consumes a date or time from the left. Once bad, it stays so.
type reader struct {
	rest string
	bad  bool
}

func (r *reader) require(ok bool) { r.bad = r.bad || !ok }

func (r *reader) done() bool { return !r.bad && r.rest == "" }

func (r *reader) accept(prefix string) bool {
	var found bool
	r.rest, found = strings.CutPrefix(r.rest, prefix)
	return found
}

func (r *reader) skipBlanks() bool {
	before := len(r.rest)
	for r.rest != "" && isBlank(r.rest[0]) {
		r.rest = r.rest[1:]
	}
	return len(r.rest) < before
}

func (r *reader) atDigit() bool { return r.rest != "" && isDigit(r.rest[0]) }

// number reads from fewest to most digits.
func (r *reader) number(fewest, most int) int {
	v, n := 0, 0
	for ; n < most && n < len(r.rest) && isDigit(r.rest[n]); n++ {
		v = 10*v + int(r.rest[n]-'0')
	}
	r.rest = r.rest[n:]
	r.require(n >= fewest)
	return v
}

// date reads year, month and day, and returns the days since 1970.
func (r *reader) date() int64 {
	negative := r.accept("-")
	year := r.number(1, 7)
	if r.rest == "" || !strings.Contains(`-/\ `, r.rest[:1]) {
		r.bad = true
		return 0
	}
	separator := r.rest[:1]
	r.accept(separator)
	month := r.number(1, 2)
	r.require(r.accept(separator))
	dayOfMonth := r.number(1, 2)
	switch {
	case negative:
		year = -year
	case r.accept(" (BC)"):
		r.require(year > 0)
		year = 1 - year
	}
	t := time.Date(year, time.Month(month), dayOfMonth, 0, 0, 0, 0, time.UTC)
	r.require(1 <= month && month <= 12 && t.Day() == dayOfMonth)
	return t.Unix() / int64(day/time.Second)
}

// minutes reads what follows the hours of a time: :MM, :MM:SS or :MM:SS.fraction.
func (r *reader) minutes() time.Duration {
	r.require(r.accept(":"))
	minutes, seconds, nanos := r.number(1, 2), 0, 0
	if r.accept(":") {
		seconds = r.number(1, 2)
		if r.accept(".") {
			before := len(r.rest)
			nanos = r.number(0, 9)
			nanos *= int(pow10(9 - (before - len(r.rest))))
			_, r.rest = cutDigits(r.rest)
		}
	}
	r.require(minutes < 60 && seconds < 60)
	return time.Duration(60*minutes+seconds)*time.Second + time.Duration(nanos)
}

// clock reads a time of day and an optional Z, UTC or offset.
func (r *reader) clock(m *moment) {
	m.clock = time.Duration(r.number(1, 2))*time.Hour + r.minutes()
	r.require(m.clock <= day)
	if r.skipBlanks(); r.rest == "" || r.accept("Z") || r.accept("UTC") {
		return
	}
	sign := time.Duration(1)
	if r.accept("-") {
		sign = -1
	} else {
		r.require(r.accept("+"))
	}
	m.offset = time.Duration(r.number(2, 2)) * time.Hour
	for unit := time.Minute; unit >= time.Second && (r.accept(":") || r.atDigit()); unit /= 60 {
		m.offset += time.Duration(r.number(2, 2)) * unit
	}
	m.offset *= sign
}

// parseMoment reads a date with an optional time.
func parseMoment(s string) (m moment, ok bool) {
	if word, negative := strings.CutPrefix(s, "-"); word != "" && !isDigit(word[0]) {
		if isOneOf(word, "infinity", "inf") {
			if m.days = infinity; negative {
				m.days = -infinity
			}
			return m, true
		}
		return m, isOneOf(s, "epoch")
	}
	r := reader{rest: s}
	m.days = r.date()
	if r.accept("T") || r.skipBlanks() {
		r.clock(&m)
	}
	return m, r.done()
}

// parseClock reads a time, which may follow a date.
func parseClock(s string) (m moment, ok bool) {
	r := reader{rest: s}
	if r.clock(&m); r.done() {
		return m, true
	}
	m, ok = parseMoment(s)
	m.clock %= day
	return m, ok && !isInfinite(m.days)
}

// parseDuration reads amounts such as "1 day 2.5 hours" or "-36:00:00", with an
// optional "ago", and returns microseconds. A lone number is seconds.
func parseDuration(s string) (int64, bool) {
	s, ago := strings.CutSuffix(s, " ago")
	r := reader{rest: s}
	var total int64
	for first := true; !r.bad && (first || r.rest != ""); first = false {
		var fits bool
		total, fits = mulAdd(total, 1, r.amount(first))
		r.require(fits)
		r.skipBlanks()
	}
	if ago {
		total = -total
	}
	return total, r.done()
}

func (r *reader) amount(first bool) int64 {
	negative := r.accept("-")
	number := r.rest[:len(r.rest)-len(strings.TrimLeft(r.rest, "0123456789."))]
	r.rest = r.rest[len(number):]
	unit, extra := time.Second, time.Duration(0)
	switch {
	case strings.HasPrefix(r.rest, ":"):
		unit, extra = time.Hour, r.minutes()
	case !first || r.rest != "":
		r.skipBlanks()
		unit = r.unit()
	}
	const places = 12 // enough for a microsecond as a fraction of a week
	w, ok := parseWide(number, places)
	r.require(ok && w.mulAdd(uint64(unit/time.Microsecond), 0) && w.shift(-places) && w.mulAdd(1, uint64(extra/time.Microsecond)))
	w.negative = negative
	micros := clamped(w)
	r.require(!isInfinite(micros))
	return micros
}

func (r *reader) unit() time.Duration {
	rest := strings.TrimLeftFunc(r.rest, func(c rune) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' })
	word := strings.ToLower(r.rest[:len(r.rest)-len(rest)])
	r.rest = rest
	switch word {
	case "w", "week", "weeks":
		return 7 * day
	case "d", "day", "days":
		return day
	case "h", "hr", "hrs", "hour", "hours":
		return time.Hour
	case "m", "min", "mins", "minute", "minutes":
		return time.Minute
	case "s", "sec", "secs", "second", "seconds":
		return time.Second
	case "ms", "msec", "msecs", "millisecond", "milliseconds":
		return time.Millisecond
	case "us", "usec", "usecs", "microsecond", "microseconds":
		return time.Microsecond
	}
	r.bad = true
	return 0
}
