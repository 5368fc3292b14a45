package operation

import (
	"context"
	"encoding/json/v2"

	"agent-tty/internal/rpc"
	"agent-tty/protocol"
	"agent-tty/record"
)

// HandleRequest implements rpc.Handler.
func (c *Caller) HandleRequest(ctx context.Context, request rpc.Request) (any, *protocol.Error) {
	op := Lookup(request.Op)
	if op == nil {
		return nil, protocol.NewError(protocol.CodeInvalidInput, "unknown op %q", request.Op).
			WithHint(`An op is a command's name, such as snapshot or "record export".`)
	}
	params, err := DecodeParams(op, request.Params)
	if err == nil && !request.Relayed {
		err = RejectEmptyOptions(op, request.Params)
	}
	if err != nil {
		return nil, protocol.ToError(err)
	}
	if subscription, ok := params.(*protocol.SubscribeParams); ok {
		subscription.Sink = request.SendEvent
	}
	if !request.Relayed {
		return c.Perform(ctx, op, params)
	}
	var origin *record.StepOrigin
	if len(request.Step) > 0 {
		if err := json.Unmarshal(request.Step, &origin); err != nil {
			return nil, protocol.NewError(protocol.CodeProtocol, "invalid step field: %v", err)
		}
	}
	return c.validateAndInvoke(ctx, stepCall{op: op, params: params, origin: origin, afterResponse: request.AfterResponse})
}
