package testutil

import "agent-tty/client"

// StartClient returns a client of the sandbox's home, which is closed when the test ends.
func (s *Sandbox) StartClient() *client.Client {
	s.T.Helper()
	c, err := client.Start(client.Options{Binary: Binary, Dir: s.Dir, Env: s.Env})
	if err != nil {
		s.T.Fatal(err)
	}
	s.T.Cleanup(func() {
		if err := c.Close(); err != nil {
			s.T.Error(err)
		}
	})
	return c
}
