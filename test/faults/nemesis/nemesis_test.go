package nemesis

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestASeedDealsTheSameScheduleWithEveryKindAlone(t *testing.T) {
	count := 2 * len(Faults)
	for seed := range uint64(20) {
		steps := Schedule(seed, Faults, count)
		require.Equal(t, fmt.Sprint(steps), fmt.Sprint(Schedule(seed, Faults, count)))
		require.NotEqual(t, fmt.Sprint(steps), fmt.Sprint(Schedule(seed+1, Faults, count)))
		alone, dealt := map[string]bool{}, 0
		for _, step := range steps {
			if dealt += len(step.Faults); len(step.Faults) == 1 {
				alone[step.String()] = true
			} else {
				require.Less(t, step.Faults[0].part, step.Faults[1].part)
				require.False(t, step.Faults[0].alone || step.Faults[1].alone, step.String())
			}
		}
		require.Equal(t, count, dealt)
		require.Len(t, alone, len(Faults))
	}
}

func TestFaultsOfOnePartNeverPair(t *testing.T) {
	require.Len(t, Schedule(1, redisFaults, 12), 12)
}
