using System;
using System.Collections.Generic;
using System.Threading;

namespace Haversack
{
    /// <summary>Runs actions on a context, one at a time and in order, which the thread pool's alone would not.</summary>
    internal sealed class Dispatcher
    {
        private readonly SynchronizationContext _context;
        private readonly object _lock = new();
        private List<Action> _pending = new();
        private bool _isScheduled;

        public Dispatcher(SynchronizationContext? context) => _context = context ?? new SynchronizationContext();

        public void Post(Action action)
        {
            lock (_lock)
            {
                _pending.Add(action);
            }
            Schedule();
        }

        private void Schedule()
        {
            lock (_lock)
            {
                if (_isScheduled || _pending.Count == 0)
                {
                    return;
                }
                _isScheduled = true;
            }
            _context.Post(_ => RunPending(), null);
        }

        private void RunPending()
        {
            List<Action> actions;
            lock (_lock)
            {
                (actions, _pending) = (_pending, new List<Action>());
            }
            actions.ForEach(action => action());
            lock (_lock)
            {
                _isScheduled = false;
            }
            Schedule();
        }
    }
}
