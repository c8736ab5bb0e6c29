using System;
using System.Globalization;
using System.Net.Http;
using System.Net.Http.Headers;
using System.Net.Security;
using System.Net.WebSockets;
using System.Security.Cryptography.X509Certificates;
using System.Text.RegularExpressions;
using System.Threading;
using System.Threading.Tasks;
using Google.Protobuf;
using Haversack.V1;

namespace Haversack
{
    /// <summary>One service's HTTP door. It makes single attempts, and every failure is a <see cref="HaversackException"/>.</summary>
    internal sealed class Door : IDisposable
    {
        private const string Binary = "application/proto";
        private readonly CancellationTokenSource _closing = new();
        private readonly HttpClient _http;
        private readonly Uri _service;

        public Door(Uri url, string service, HaversackOptions options)
        {
            if (url is not { IsAbsoluteUri: true, Scheme: "http" or "https" })
            {
                throw new ArgumentException($"The address of {service} must start with http:// or https://, and is {url}");
            }
            if (url.Scheme == "http" && (options.Authority ?? options.ClientCertificate) is not null)
            {
                throw new ArgumentException($"A certificate is given, so the address of {service} must start with https://");
            }
            if ((options.Authority ?? options.ClientCertificate) is not null && Type.GetType("Mono.Runtime") is not null)
            {
                // Its WebSockets ignore the callback, and its HTTP client hides a wrong host name and sends no certificate.
                throw new PlatformNotSupportedException(
                    "On Mono, give no certificates. Add a private authority to its trust store, with `cert-sync --user ca.pem`");
            }
            if (!Regex.IsMatch(options.Token, @"\A[A-Za-z0-9._~+/=-]*\z"))
            {
                throw new ArgumentException("A token has only letters, digits and ._~+/=- (leave out its name and the colon)");
            }
            Options = options;
            _service = new Uri($"{url.AbsoluteUri.TrimEnd('/')}/haversack.v1.{service}/");
            // The system's proxy is for the internet, not for the hosts next door.
            var handler = new HttpClientHandler { UseProxy = false, AllowAutoRedirect = false, MaxConnectionsPerServer = 64 };
            if (options.Authority is not null)
            {
                handler.ServerCertificateCustomValidationCallback = IsTrusted;
            }
            if (options.ClientCertificate is not null)
            {
                handler.ClientCertificates.Add(options.ClientCertificate);
            }
            _http = new HttpClient(handler) { Timeout = Timeout.InfiniteTimeSpan };
        }

        public HaversackOptions Options { get; }

        public static void CheckSize(IMessage request)
        {
            if (request.CalculateSize() > Limits.RequestBytes)
            {
                throw HaversackException.From(Reason.LimitExceeded, $"the request passes the limit of {Limits.RequestBytes} bytes");
            }
        }

        public Task<T> CallAsync<T>(string method, IMessage request, MessageParser<T> parser, Attempt attempt)
            where T : IMessage<T> =>
            WithinAsync(attempt, async cancellation =>
            {
                CheckSize(request);
                using var message = new HttpRequestMessage(HttpMethod.Post, new Uri(_service, method));
                message.Content = new ByteArrayContent(request.ToByteArray());
                message.Content.Headers.ContentType = new MediaTypeHeaderValue(Binary);
                AddHeaders(message.Headers.Add, attempt.AgeMs);
                using var response = await _http.SendAsync(message, cancellation).ConfigureAwait(false);
                byte[] body = await response.Content.ReadAsByteArrayAsync().ConfigureAwait(false);
                return (response.IsSuccessStatusCode, response.Content.Headers.ContentType?.MediaType) switch
                {
                    (true, Binary) => parser.ParseFrom(body),
                    (false, "application/json") => throw Refusals.FromJson(Refusals.Parse(body)),
                    _ => throw new HttpRequestException($"HTTP status {(int)response.StatusCode}, not from the service"),
                };
            });

        /// <summary>
        /// Connects a stream's WebSocket, and sends nothing. It sets no time limit and translates no failure, so call it
        /// through <see cref="WithinAsync{T}(TimeSpan, Func{CancellationToken, Task{T}}, CancellationToken)"/>.
        /// </summary>
        public async Task<DoorStream> ConnectAsync(string method, ulong ageMs, CancellationToken cancellation)
        {
            var socket = new ClientWebSocket();
            try
            {
                socket.Options.Proxy = null;
                AddHeaders(socket.Options.SetRequestHeader, ageMs);
                if (Options.Authority is not null)
                {
                    socket.Options.RemoteCertificateValidationCallback = IsTrusted;
                }
                if (Options.ClientCertificate is not null)
                {
                    socket.Options.ClientCertificates.Add(Options.ClientCertificate);
                }
                var url = new UriBuilder(new Uri(_service, method)) { Scheme = _service.Scheme == "https" ? "wss" : "ws" };
                await socket.ConnectAsync(url.Uri, cancellation).ConfigureAwait(false);
                return new DoorStream(socket);
            }
            catch
            {
                socket.Dispose();
                throw;
            }
        }

        /// <summary>Connects a stream that takes one request, and sends that.</summary>
        public Task<DoorStream> OpenAsync(string method, IMessage request, CancellationToken cancellation) =>
            WithinAsync(Options.AttemptTimeout, async limited =>
            {
                var stream = await ConnectAsync(method, 0, limited).ConfigureAwait(false);
                try
                {
                    await stream.SendAsync(request, limited).ConfigureAwait(false);
                    return stream;
                }
                catch
                {
                    stream.Dispose();
                    throw;
                }
            }, cancellation);

        public Task<T> WithinAsync<T>(Attempt attempt, Func<CancellationToken, Task<T>> work) =>
            WithinAsync(TimeSpan.FromTicks(Math.Clamp(attempt.TimeLeft.Ticks, 0, Options.AttemptTimeout.Ticks)), work, attempt.Cancellation);

        /// <summary>Runs network work for a limited time. Any failure but the service's own refusal leaves the outcome unknown.</summary>
        public async Task<T> WithinAsync<T>(TimeSpan limit, Func<CancellationToken, Task<T>> work, CancellationToken cancellation)
        {
            using var limited = CancellationTokenSource.CreateLinkedTokenSource(cancellation, _closing.Token);
            limited.CancelAfter(limit);
            try
            {
                limited.Token.ThrowIfCancellationRequested();
                return await work(limited.Token).ConfigureAwait(false);
            }
            catch (Exception error) when (error is not HaversackException)
            {
                cancellation.ThrowIfCancellationRequested();
                _closing.Token.ThrowIfCancellationRequested();
                string cause = limited.IsCancellationRequested ? "it took too long" : error.GetBaseException().Message;
                throw HaversackException.Unavailable($"no answer from {_service.Authority}: {cause}");
            }
        }

        public void Dispose()
        {
            _closing.Cancel();
            _http.Dispose();
        }

        private void AddHeaders(Action<string, string> add, ulong ageMs)
        {
            if (Options.Token.Length > 0)
            {
                add("Authorization", "Bearer " + Options.Token);
            }
            if (ageMs > 0)
            {
                add("haversack-age-ms", ageMs.ToString(CultureInfo.InvariantCulture));
            }
        }

        private bool IsTrusted(object sender, X509Certificate? certificate, X509Chain? offered, SslPolicyErrors errors) =>
            Trust.IsSignedBy(Options.Authority!, certificate, offered, errors);
    }
}
