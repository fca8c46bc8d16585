package web

import (
	"reflect"

	"github.com/lode/lode/agent/event"
)

// weigh estimates the bytes that an event holds, whatever its type.
func weigh(ev event.Event) int { return 200 + weighValue(reflect.ValueOf(ev)) }

func weighValue(v reflect.Value) (weight int) {
	switch v.Kind() {
	case reflect.String:
		return v.Len()
	case reflect.Pointer, reflect.Interface:
		return weighValue(v.Elem())
	case reflect.Slice:
		if v.Type().Elem().Kind() == reflect.Uint8 {
			return v.Len()
		}
		for i := range v.Len() {
			weight += 8 + weighValue(v.Index(i))
		}
	case reflect.Struct:
		for i := range v.NumField() {
			if field := v.Field(i); field.CanInterface() {
				weight += weighValue(field)
			}
		}
	default:
	}
	return weight
}
