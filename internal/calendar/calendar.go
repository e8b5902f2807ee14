// Package calendar converts between Gregorian dates and days since 1970-01-01, and
// writes dates and times. It reaches further than a time.Time, in a third of the time.
//
// It counts in cycles of 400 years that start on 1 March, so leap days come last.
package calendar

import (
	"encoding/binary"

	"github.com/broadhead-go/broadhead/internal/simd"
)

const (
	daysPerCycle    = 146097
	daysBeforeEpoch = 719468
)

// FloorDivide divides by a positive number, and rounds down.
func FloorDivide(v, by int64) (quotient, remainder int64) {
	quotient, remainder = v/by, v%by
	negative := remainder >> 63
	return quotient + negative, remainder + by&negative
}

// Date returns the date of a day. The year before 1 is 0.
func Date(days int64) (year int64, month, day int) {
	cycle, dayOfCycle := FloorDivide(days+daysBeforeEpoch, daysPerCycle)
	quarters := 4*uint32(dayOfCycle) + 3
	century := quarters / daysPerCycle
	quarters = quarters%daysPerCycle | 3
	yearOfCentury, dayOfYear := quarters/1461, quarters%1461/4
	sinceMarch := (5*dayOfYear + 2) / 153
	nextYear := (sinceMarch + 6) / 16 // 1 for January and February
	year = 400*cycle + int64(100*century+yearOfCentury+nextYear)
	return year, int(sinceMarch + 3 - 12*nextYear), int(dayOfYear - (153*sinceMarch+2)/5 + 1)
}

// Days is the inverse of [Date]. The month is from 1 to 12.
func Days(year int64, month, day int) int64 {
	lastYear := uint32(month-3) >> 31 // 1 for January and February
	cycle, rest := FloorDivide(year-int64(lastYear), 400)
	years, sinceMarch := uint32(rest), uint32(month)-3+12*lastYear
	return cycle*daysPerCycle + int64(365*years+years/4-years/100+(153*sinceMarch+2)/5) + int64(day) - 1 - daysBeforeEpoch
}

// MonthLength returns the days in a month, which is from 1 to 12.
func MonthLength(year int64, month int) int {
	switch {
	case month != 2:
		return 30 + (month+month/8)&1
	case year%4 == 0 && (year%100 != 0 || year%400 == 0):
		return 29
	}
	return 28
}

// AddMonths moves a day by some months. A day that the new month lacks becomes its last.
func AddMonths(days, months int64) int64 {
	year, month, day := Date(days)
	years, sinceJanuary := FloorDivide(int64(month-1)+months, 12)
	if year, month = year+years, int(sinceJanuary)+1; day > 28 {
		day = min(day, MonthLength(year, month))
	}
	return Days(year, month, day)
}

// AppendDate appends YYYY-MM-DD, with a sign and more digits if the year needs them.
func AppendDate(dst []byte, year int64, month, day int) []byte {
	dst, digits := simd.AppendSign(dst, year)
	if digits > 9999 {
		dst, digits = simd.AppendUint(dst, digits/10000), digits%10000
	}
	text := simd.EightDigitText(digits*10000 + uint64(month*100+day))
	dst = binary.LittleEndian.AppendUint64(dst, text&0xffffffff|'-'<<32|text>>32&0xffff<<40|'-'<<56)
	return binary.LittleEndian.AppendUint16(dst, uint16(text>>48))
}

// AppendClock appends seconds as hh:mm:ss, with as many hours as it takes.
func AppendClock(dst []byte, seconds uint64) []byte {
	hours := seconds / 3600
	if hours > 99 {
		dst, hours = simd.AppendUint(dst, hours/100), hours%100
	}
	text := simd.EightDigitText(hours*10000 + seconds/60%60*100 + seconds%60)
	return binary.LittleEndian.AppendUint64(dst, text>>16&0xffff|':'<<16|text>>32&0xffff<<24|':'<<40|text>>48<<48)
}
