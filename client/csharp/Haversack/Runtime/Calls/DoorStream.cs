using System;
using System.Buffers;
using System.IO;
using System.Net.WebSockets;
using System.Text;
using System.Threading;
using System.Threading.Tasks;
using Google.Protobuf;

namespace Haversack
{
    /// <summary>A streaming call on a WebSocket. One send and one read may be under way at a time.</summary>
    internal sealed class DoorStream : IDisposable
    {
        private static readonly byte[] End = Encoding.ASCII.GetBytes("end");
        private readonly byte[] _chunk = new byte[16 * 1024];
        private readonly WebSocket _socket;

        public DoorStream(WebSocket socket) => _socket = socket;

        public Task SendAsync(IMessage request, CancellationToken cancellation) =>
            _socket.SendAsync(new ArraySegment<byte>(request.ToByteArray()), WebSocketMessageType.Binary, true, cancellation);

        /// <summary>Says that no more requests follow.</summary>
        public Task EndAsync(CancellationToken cancellation) =>
            _socket.SendAsync(new ArraySegment<byte>(End), WebSocketMessageType.Text, true, cancellation);

        /// <summary>Returns the next message, or null when the stream is complete.</summary>
        public async Task<T?> ReadAsync<T>(MessageParser<T> parser, CancellationToken cancellation) where T : class, IMessage<T>
        {
            var frame = new ArrayBufferWriter<byte>();
            WebSocketReceiveResult received;
            do
            {
                received = await _socket.ReceiveAsync(new ArraySegment<byte>(_chunk), cancellation).ConfigureAwait(false);
                frame.Write(_chunk.AsSpan(0, received.Count));
            }
            while (!received.EndOfMessage);
            return received.MessageType switch
            {
                WebSocketMessageType.Binary => parser.ParseFrom(frame.WrittenSpan),
                WebSocketMessageType.Close => throw new IOException("the stream was closed"),
                _ => Refusals.Parse(frame.WrittenSpan).TryGetValue("error", out var error)
                    ? throw Refusals.FromJson(error.StructValue.Fields)
                    : null,
            };
        }

        public void Dispose() => _socket.Dispose();
    }
}
